"""Keep a public site from sending the crawler into the private network."""

from ipaddress import ip_address
from typing import Any

from scrapy.resolver import CachingThreadedResolver
from twisted.internet.defer import Deferred
from twisted.internet.error import DNSLookupError


class SameNetworkResolver(CachingThreadedResolver):
    """An admin may enter an intranet site. But if the entered name is public, its www. twin must be public too.

    The entered name is the first to be resolved, and Scrapy's cache then holds its address for the whole crawl.
    """

    entered_is_public: bool | None = None

    def getHostByName(self, name: str, *args: Any, **kwargs: Any) -> Deferred[str]:
        return super().getHostByName(name, *args, **kwargs).addCallback(self.check, name)

    def check(self, address: str, name: str) -> str:
        is_public = ip_address(address).is_global
        if self.entered_is_public is None:
            self.entered_is_public = is_public
        if self.entered_is_public and not is_public:
            raise DNSLookupError(f"{name} leads from a public site into a private network")
        return address
