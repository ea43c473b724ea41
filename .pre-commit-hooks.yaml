- id: toolsweep
  name: toolsweep check
  description: Check the MCP tools that the source defines. toolsweep must be on PATH.
  language: system
  entry: toolsweep check
  args: [.]
  types_or: [python, javascript, jsx, ts, tsx, json, toml]
  # A named file with no tools is not verified, and would fail every commit.
  pass_filenames: false
