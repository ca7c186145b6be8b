"""A database back end for Django."""
