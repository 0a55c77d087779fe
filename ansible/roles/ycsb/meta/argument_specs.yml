---
argument_specs:
  main:
    short_description: Fetch YCSB and build the bindings
    options:
      ycsb_sources:
        type: str
        required: true
        description: The folder on the node, named after the content of the sources.
      ycsb_builds:
        type: list
        elements: dict
        required: true
        description: Each has the folder to build into, and a Maven profile that may be empty.
