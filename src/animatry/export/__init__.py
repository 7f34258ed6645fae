"""Take an evolved controller to another program."""

from animatry.export.webots import to_webots

__all__ = ["to_webots"]
