"""The web page that Ruffle expects, emulated: objects, promises, files, storage and input."""
