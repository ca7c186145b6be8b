"""Where a crawl stops. Each limit leaves room for a site of 10,000 articles."""

MAX_PAGE_BYTES = 10 * 1024 * 1024
MAX_SITEMAP_BYTES = 50 * 1024 * 1024  # The sitemap protocol's own limit, once unpacked.
MAX_SITEMAPS = 500
MAX_PAGES = 30_000  # Articles, their listings and their copies.
MAX_DEPTH = 100  # Links from the start page or a sitemap; a listing with only a "next" link needs many.
MAX_EMPTY_LOOKALIKES = 500  # Pages without an article whose addresses differ only in numbers: a calendar.
MAX_URL_LENGTH = 2_000
MAX_REDIRECTS = 10
MAX_CRAWL_SECONDS = 4 * 60 * 60  # 10,000 pages at the common Crawl-delay of one second take almost three hours.

CONNECTIONS = 3  # Fewer than a browser opens; a site that slows down is asked less often.
REQUEST_SECONDS = 30
ATTEMPTS = 3
MAX_WAIT_SECONDS = 300  # A site that asks for a longer pause is left until the next refresh.
MAX_FAILURES_IN_A_ROW = 25  # By then the site is down or has blocked the crawler.
