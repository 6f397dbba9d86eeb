"""The hardened profile's units: what each copy adds, and the places where two shares meet."""
