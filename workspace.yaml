load_from:
  - python_module:
      module_name: swarm_assets.definitions
      location_name: swarm_assets
