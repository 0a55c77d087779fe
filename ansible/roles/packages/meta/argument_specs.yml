---
argument_specs:
  main:
    short_description: Install Debian packages that are known to be missing
    options:
      packages_missing:
        type: list
        elements: str
        description: Root is used only when this is not empty.
      packages_lock_timeout:
        type: int
        description: Seconds to wait for another apt, such as the one that runs at first boot.
