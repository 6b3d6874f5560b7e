"""Evidence in Ruffle's module for each number of `flashgym.flash.engine.layout`."""
