"""How often, and how soon, the camera obeys each key. docs/action-accuracy.md has the method."""
