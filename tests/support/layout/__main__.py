"""Prints listings, to write a witness from. In `tests`, run one of these:

python -m support.layout '<Avm1>::pop' '<* as Debug>::fmt'    the functions of these names
python -m support.layout Op                                   the arms of AVM2's interpreter
"""

import sys

from support.layout import ops
from support.layout.listing import listing, written
from support.layout.ruffle import ruffle

for name in sys.argv[1:]:
    if name == "Op":
        for tag, arm in sorted(ops.arms().items()):
            print(tag, *ops.names_of(arm), ":", arm, end="\n\n")
    for function in ruffle().named(name):
        print(function.name, written(listing(ruffle(), function)), sep="\n", end="\n\n")
