// pnpm calls this for every package that it resolves, before it fetches that package's dependencies.

// A version, a range, a tag, or an alias of another registry package. Never a URL, a repository or a path.
const FROM_REGISTRY = /^(npm:(@[\w.~-]+\/)?[\w~-][\w.~-]*(@|$))?(?!\s*\.)[\w\s.^~<>=|*+-]*$/;
const ARCHIVE = /\.(tgz|tar|tar\.gz)$/i;

function isFromRegistry(spec) {
  return typeof spec === "string" && FROM_REGISTRY.test(spec) && !ARCHIVE.test(spec);
}

// From the package's npm-shrinkwrap.json: for each `name@version`, its dependencies' versions.
const PINS = process.env.TOOLSWEEP_PINS ? require(process.env.TOOLSWEEP_PINS) : {};

function readPackage(manifest) {
  // A bundled dependency comes inside the archive, so its spec is never followed.
  const bundled = manifest.bundleDependencies ?? manifest.bundledDependencies;
  const pins = PINS[`${manifest.name}@${manifest.version}`] ?? {};
  for (const needs of [manifest.dependencies, manifest.optionalDependencies]) {
    for (const name of Object.keys(needs ?? {})) {
      if (bundled === true || (Array.isArray(bundled) && bundled.includes(name))) delete needs[name];
      else if (isFromRegistry(pins[name])) needs[name] = pins[name];
    }
  }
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
