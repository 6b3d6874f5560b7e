"""What Ruffle takes for a web page: objects, promises, files, storage and input."""

# Importing these supplies the module's imports.
from flashgym.flash.browser import document, javascript, network  # noqa: F401
