"""What a video was asked to do, as its manifest and the files beside it say."""
