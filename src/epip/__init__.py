"""Which gene does each enhancer act on in your sample?

Each command is a function here. They load on first use, so that the command line starts fast;
`__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
