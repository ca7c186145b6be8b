"""The help-site spider. Scrapy and the HTML parser load only in the child process that `crawl_site` starts."""

from crawler.spider.events import Event, Extracted, Finished, KnownPage, Page, Skipped, Unchanged
from crawler.spider.process import crawl_site

__all__ = ["Event", "Extracted", "Finished", "KnownPage", "Page", "Skipped", "Unchanged", "crawl_site"]
