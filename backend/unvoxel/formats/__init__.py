"""The files that go in and come out."""
