"""The networks that give a video its features."""
