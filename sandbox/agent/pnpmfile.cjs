// pnpm calls this for every package that it resolves, before it fetches that package's dependencies.

// A version, a range, a tag, or an alias of another registry package. Never a URL, a repository or a path.
const FROM_REGISTRY = /^(npm:(@[\w.~-]+\/)?[\w~-][\w.~-]*(@|$))?(?!\s*\.)[\w\s.^~<>=|*+-]*$/;
const ARCHIVE = /\.(tgz|tar|tar\.gz)$/i;

function isFromRegistry(spec) {
  return typeof spec === "string" && FROM_REGISTRY.test(spec) && !ARCHIVE.test(spec);
}

function readPackage(manifest) {
  for (const field of ["optionalDependencies", "peerDependencies"]) {
    for (const [name, spec] of Object.entries(manifest[field] ?? {})) {
      if (!isFromRegistry(spec)) {
        delete manifest[field][name];
        // The registry repeats optional dependencies among the others.
        if (manifest.dependencies?.[name] === spec) delete manifest.dependencies[name];
      }
    }
  }
  for (const [name, spec] of Object.entries(manifest.dependencies ?? {})) {
    if (!isFromRegistry(spec)) {
      throw new Error(`refused: ${manifest.name} takes ${name} from outside the registry (${spec})`);
    }
  }
  // `engines.runtime` makes pnpm download a runtime.
  manifest.engines = {};
  return manifest;
}

module.exports = { hooks: { readPackage } };
