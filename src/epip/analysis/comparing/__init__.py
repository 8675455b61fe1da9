"""Which enhancers differ between conditions, and what that means for links and genes."""
