"""Language models behind one interface: `base.Engine`."""
