"""The ways to choose bands. `base` says what a method is, and `registry` lists them all."""
