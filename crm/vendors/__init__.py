"""One module for each CRM. A subclass of `Vendor` in a new module here needs no other change."""

import pkgutil
from importlib import import_module

from crm.models import Connection
from crm.vendor import Vendor

for module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")

VENDORS: dict[str, type[Vendor]] = {vendor.name: vendor for vendor in Vendor.__subclasses__()}


def vendor_of(connection: Connection) -> Vendor:
    return VENDORS[connection.vendor](connection)
