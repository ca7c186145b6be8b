"""Every kind of model that a label set can use: `choice` names them, `training` makes and `serving` reads them."""
