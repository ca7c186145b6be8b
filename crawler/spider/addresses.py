"""Which addresses belong to a help site, and which are spellings of the same page."""

import re
from functools import lru_cache
from urllib.parse import unquote, urljoin, urlsplit, urlunsplit

from w3lib.url import canonicalize_url, safe_url_string

from crawler.spider import limits

DEFAULT_PORTS = {"http": 80, "https": 443}
TRACKING_PARAMETER = re.compile(
    r"utm_\w*|\w*clid|[gw]braid|mc_[ce]id|_ga|_gl|_+hs\w+|mkt_tok|igshid|ref|ref_src|phpsessid|jsessionid", re.I
)
PATH_SESSION = re.compile(r";jsessionid=[^/]*", re.I)
INDEX_FILE = re.compile(r"(?<=/)(index|default)\.(html?|php|aspx?)$", re.I)
# Portals such as Freshdesk's start at /support/home and keep their articles beside it.
PAGE_FILE = re.compile(r"(?<=/)([^/]+\.([sx]?html?|php|aspx?|jsp|cfm)|home)$", re.I)
SIGN_IN = re.compile(r"\b(log[-_]?[io]n|sign[-_]?in|sso|saml\w*|o?auth(2|orize)?|unauthenticated|redirect_uri)\b", re.I)
CACHED_ADDRESSES = 2**15  # Every page repeats the menu, and normalising its links would cost more than reading it.


def absolute(base: str, reference: str) -> str:
    """The web address that a link means, without its fragment, or "" if it means none."""
    try:
        return normalised(urljoin(base, reference.strip()).partition("#")[0])
    except ValueError:
        return ""


@lru_cache(CACHED_ADDRESSES)
def normalised(url: str) -> str:
    parts = urlsplit(safe_url_string(url))
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname or parts.port == 0 or "@" in parts.netloc:
        return ""
    # Servers resolve dot segments, encoded or not, so they must not pass for a path under the site's folder.
    path = urljoin("/", "/." + re.sub("%2e", ".", parts.path or "/", flags=re.I))
    return urlunsplit((parts.scheme, parts.netloc.lower(), path, parts.query, ""))


@lru_cache(CACHED_ADDRESSES)
def without_tracking(url: str) -> str:
    parts = urlsplit(url)
    kept = [pair for pair in parts.query.split("&") if not TRACKING_PARAMETER.fullmatch(pair.partition("=")[0])]
    return urlunsplit(parts._replace(path=PATH_SESSION.sub("", parts.path), query="&".join(kept)))


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


@lru_cache(CACHED_ADDRESSES)
def page_key(url: str) -> str:
    """Equal for two addresses on one site that differ only in spelling."""
    parts = urlsplit(canonicalize_url(url))
    return f"{INDEX_FILE.sub('', parts.path)}?{parts.query}"


def shape_of(url: str) -> str:
    """Equal for addresses that differ only in numbers and query values, as the pages of a calendar do."""
    parts = urlsplit(url)
    return re.sub(r"\d+", "0", parts.path) + "?" + re.sub(r"=[^&]*", "", parts.query)


def is_sign_in(url: str) -> bool:
    """Whether the path ends in a name such as "login"; an article called "login-problems" does not."""
    name = urlsplit(url).path.rstrip("/").rpartition("/")[2]
    return bool(SIGN_IN.fullmatch(name.partition(".")[0]))


def folder_of(url: str) -> str:
    return PAGE_FILE.sub("", urlsplit(url).path).rstrip("/") + "/"


@lru_cache(CACHED_ADDRESSES)
def host_of(url: str) -> tuple[str, int | None]:
    parts = urlsplit(url)
    port = None if parts.port == DEFAULT_PORTS[parts.scheme] else parts.port
    return (parts.hostname or "").removeprefix("www."), port


class Site:
    """The host that an admin entered, over http or https and with or without www., and a folder on it."""

    def __init__(self, address: str) -> None:
        address = address.strip()
        if "://" not in address:
            address = "https://" + address
        start = absolute(address, address)
        if not start:
            raise ValueError("it must look like https://help.example.com/, without a user name or password")
        self.start = without_tracking(start)
        self.origin = origin_of(start)
        self.folder = folder_of(start)
        self.host = host_of(start)

    def hosts(self, url: str) -> bool:
        return host_of(url) == self.host

    def contains(self, url: str) -> bool:
        return self.hosts(url) and unquote(urlsplit(url).path + "/").startswith(unquote(self.folder))

    def page_address(self, base: str, reference: str) -> str:
        """The address at which to ask for a linked page, or "" if it is not one of this site's."""
        url = absolute(base, reference)
        if not url or len(url) > limits.MAX_URL_LENGTH or not self.contains(url):
            return ""
        return without_tracking(self.origin + url.removeprefix(origin_of(url)))
