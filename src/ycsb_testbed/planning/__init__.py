"""A request or a study file in, frozen phases and jobs out. Nothing here reaches a host."""
