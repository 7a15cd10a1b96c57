"""From a stream of word ids to trained matrices. docs/model.md gives the equations."""
