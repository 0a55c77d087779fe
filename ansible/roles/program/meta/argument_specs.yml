---
argument_specs:
  main:
    short_description: Build a shipped program that a condition runs
    options:
      program_name:
        type: str
        required: true
        description: The folder of the project that holds its sources and its Makefile.
      program_folder:
        type: str
        required: true
        description: Where they go on the node.
