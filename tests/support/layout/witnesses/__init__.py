"""The witnesses of each module of the layout, written as `patterns` describes."""
