---
argument_specs:
  main:
    short_description: Build the variants of a build file, each into its own prefix
    options:
      stack_file:
        description: The build file, on the controller.
        type: str
      stack_cache:
        description: The folder on the node under which the prefixes are kept.
        type: str
      stack_package_lock_timeout:
        description: Seconds to wait while another program installs packages.
        type: int
