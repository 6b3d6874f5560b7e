"""The site's pages and API, by subject."""
