// The user's files, which may be local or remote.

// Nextflow does not escape these characters when it links a file into a task, or mounts it in a container.
def checkedPath(path, place) {
    if (path.toUriString().replaceFirst('^\\w+://', '') =~ /[$*?\[\]{}:\p{Cntrl}]/) {
        error("${place}: Nextflow cannot use '${path.toUriString()}'. Rename it without \$ * ? [ ] { } and :.")
    }
    path
}

def checkedFile(path, place) {
    if (!checkedPath(path, place).exists() || path.isDirectory()) {
        error("${place}: there is no file '${path.toUriString()}'.")
    }
    path
}

// Those of a file's indexes that exist.
def beside(given, suffixes) {
    given ? suffixes.collect { suffix -> given.resolveSibling("${given.name}.${suffix}") }.findAll { path -> path.exists() } : []
}
