include { BUILD_IMAGE } from '../modules/build_image'

def imageNames() {
    files("${moduleDir}/../containers/*", type: 'dir').collect { folder -> folder.name }.sort()
}

def imageFolder(name) {
    file("${moduleDir}/../containers/${name}").normalize()
}

// The tag follows the folder's content, so that -resume sees a changed image. The tool's pinned version leads it.
def imageName(name, registry) {
    def content = files("${imageFolder(name)}/*").sort().collect { path -> path.text }.join('\n')
    def pinned = content =~ "(?<![\\w-])${name}(?:-sv)?==?([0-9.]+)"
    def tag = (pinned.find() ? "${pinned.group(1)}-" : '') + content.md5().take(12)
    "${registry ? registry + '/' : ''}sv-weave-${name}:${tag}".toString()
}

// From the [tool, version] of many tasks to one sorted map.
def versionMap(ch_versions) {
    ch_versions.toList().map { all -> all.collectEntries { tool, version -> [tool, version ?: 'unknown'] }.sort() }
}

workflow IMAGES {
    take:
    needed    // the names of the folders in containers/ that the run uses
    registry  // or null, for images on this machine
    action    // 'build', 'push', or null when the images are pulled or not used

    main:
    def images = imageNames().collectEntries { name -> [name, imageName(name, registry)] }
    BUILD_IMAGE(
        needed
            .filter { name -> action && images[name] }
            .unique()
            .map { name -> [images[name], imageFolder(name), action == 'push'] }
    )

    emit:
    BUILD_IMAGE.out.toList().map { _built -> images }  // [folder name: image], once those needed exist
}
