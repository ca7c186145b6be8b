"""Statistics of counts over time: what to expect, and when a count is too high or a silence too long for chance."""

from learn.counts.forecasting import Forecast, forecast

__all__ = ["Forecast", "forecast"]
