// Results reach the results folder in one step, at the end of a run that succeeded. pipeline_info/manifest.tsv lists
// what was written, and only a file that is listed there and unchanged is ever replaced or removed.
//
// Names are relative paths and not strings, since in the C locale Java cannot turn a non-ASCII string into a path.

def relative(name) {
    java.nio.file.Path.of(name.toString())
}

def under(folder, name) {
    folder.scheme == 'file' ? folder.resolve(name) : folder.resolve(name.toString())
}

// [name: file] for a file, or for every file in a folder.
def filesIn(name, path) {
    if (!path.isDirectory()) {
        return path.exists() ? [(name): path] : [:]
    }
    path.listFiles().collectEntries { child -> filesIn(name.resolve(path.scheme == 'file' ? child.fileName : child.name), child) }
}

// The name as every locale spells it.
def asciiName(name) {
    name.toString().replaceAll(/[^ -~]+/, '?')
}

// Only the first 16 MB are read, so that BAM files cost no time.
def manifestLine(name, path) {
    "${asciiName(name)}\t${path.size()}\t${path.withInputStream { stream -> stream.readNBytes(16_000_000) }.md5()}".toString()
}

def readManifest(outdir) {
    def manifest = outdir.resolve('pipeline_info/manifest.tsv')
    (manifest.exists() ? manifest.readLines() : []).toSet()
}

def writeManifest(outdir, lines) {
    def partial = outdir.resolve('pipeline_info/manifest.partial')
    partial.text = lines.toSet().sort().collect { line -> "${line}\n" }.join('')
    partial.moveTo(outdir.resolve('pipeline_info/manifest.tsv'))
}

// [name: manifest line] for the files that a run wrote and nobody has changed since.
def unchangedResults(outdir) {
    def manifest = readManifest(outdir)
    def listed = manifest.collect { line -> line.tokenize('\t')[0] }.toSet()
    listed
        .collect { name -> name.tokenize('/')[0] }
        .unique()
        .collectEntries { top -> filesIn(relative(top), outdir.resolve(top)) }
        .findAll { name, _path -> asciiName(name) in listed }
        .collectEntries { name, path -> [name, manifestLine(name, path)] }
        .findAll { _name, line -> line in manifest }
}

// Release 0.1 left a marker and no manifest, so its results are known only by name. They are moved, never removed.
def unlistedResults(outdir) {
    if (!outdir.resolve('pipeline_info/sv-weave').exists()) {
        return []
    }
    def patterns = [
        calls: '/[^/]+/[a-z2]+\\.(vcf\\.gz|tsv)',
        qc: '/.+\\.qc\\.json',
        fused: '/.+\\.(vcf\\.gz(\\.tbi|\\.csi)?|trace\\.tsv\\.gz|summary\\.json)',
        diagnosis: '/diagnosis(_samples)?\\.tsv',
        evaluation: '/(evaluation|calibration)\\.tsv',
        multiqc: '/sv_weave_.+',
    ]
    def folders = patterns.collectMany { folder, pattern ->
        filesIn(relative(folder), outdir.resolve(folder)).keySet().findAll { name -> name.toString() ==~ (folder + pattern) }
    }
    def checksum = outdir.resolve('pipeline_info/targets.md5')
    def targets = outdir.resolve('targets.tsv')
    def untouched = !targets.exists() || (checksum.exists() && targets.bytes.md5() == checksum.text.trim())
    def others = ['cohort.vcf.gz', 'cohort.vcf.gz.tbi', 'cohort.vcf.gz.csi', 'model.json', 'report.html']
    def notes = ['run.json', 'trace.tsv', 'targets.md5', 'sv-weave'].collect { name -> "pipeline_info/${name}" }
    folders + (others + (untouched ? labFiles(1) : []) + notes).collect { name -> relative(name) }.findAll { name -> under(outdir, name).exists() }
}

def numbered(name, number) {
    number == 1 ? name : name.replaceFirst(/(\.|$)/, ".${number}\$1")
}

// A list of targets and its primers stay or go together.
def labFiles(number) {
    ['targets.tsv', 'assays.tsv', 'order.csv'].collect { name -> numbered(name, number) }
}

def realName(path) {
    (path.scheme == 'file' ? path.toRealPath() : path).toUriString()
}

// An input's index counts as one.
def isInput(path, inputs) {
    realName(path) in inputs || realName(path).replaceFirst(/\.(bai|csi|tbi)$/, '') in inputs
}

// Stops the run if writing these names would cost the user an input, or a file that they added or edited.
def checkReplaceable(outdir, names, ours, inputs) {
    names.findAll { name -> under(outdir, name).exists() }.each { name ->
        def path = under(outdir, name)
        if (isInput(path, inputs)) {
            error("${path.toUriString()} is an input, and this run would replace it. Choose another --outdir.")
        }
        if (!ours.contains(name)) {
            error("${path.toUriString()} was edited, or not written by this pipeline, so it is never replaced. Move it or choose another --outdir, and run again with -resume.")
        }
    }
}

// The same check at launch, on the names that are known by then.
def checkResults(outdir, names, inputs) {
    def manifest = readManifest(outdir)
    def present = names.collect { name -> relative(name) }.findAll { name -> under(outdir, name).exists() }
    def ours = present.findAll { name -> under(outdir, name).isFile() && manifestLine(name, under(outdir, name)) in manifest }
    checkReplaceable(outdir, present, ours + unlistedResults(outdir), inputs.collect { path -> realName(path) }.toSet())
}

def removeResult(outdir, name) {
    def path = under(outdir, name)
    path.delete()
    if (name.parent && !path.parent.isLink() && path.parent.isDirectory() && !path.parent.listFiles()) {
        removeResult(outdir, name.parent)
    }
}

def moveAside(outdir, names) {
    def folder = (1..1000).collect { number -> outdir.resolve(numbered('previous', number)) }.find { path -> !path.exists() }
    names.each { name -> under(outdir, name).moveTo(under(folder, name)) }
    log.info("Moved the results of an earlier release to ${folder.toUriString()}.")
}

// `results` is a list of [name, file or folder].
def publish(outdir, results, given) {
    def inputs = given.collect { path -> realName(path) }.toSet()
    def earlier = unchangedResults(outdir)
    def unlisted = unlistedResults(outdir)
    def ours = earlier.keySet() + unlisted

    // A list that the lab has written in stays as it is, and the new list takes the next free number.
    def foreign = outdir.listFiles().collect { path -> path.name }.findAll { name -> name ==~ /[a-z0-9.]+/ && !ours.contains(relative(name)) }
    def held = (1..1000).findAll { number -> labFiles(number).any { name -> name in foreign } }
    def free = (1..1000).find { number -> !(number in held) }
    def sources = results.collectEntries { name, path -> filesIn(relative(name in labFiles(1) ? numbered(name, free) : name), path) }
    checkReplaceable(outdir, sources.keySet(), ours, inputs)

    // Everything is copied before anything is replaced. Only a BAM file is too large to copy again unchanged.
    def lines = sources.collectEntries { name, path -> [name, manifestLine(name, path)] }
    def changed = sources.findAll { name, _path -> !(name.toString().endsWith('.bam') && lines[name] == earlier[name]) }
    def partial = outdir.resolve('pipeline_info/partial')
    partial.deleteDir()
    changed.each { name, path -> path.copyTo(under(partial, name)) }

    def heldNames = held.collectMany { number -> labFiles(number) }
    def kept = earlier.findAll { name, _line -> !lines[name] && (name.toString() in heldNames || isInput(under(outdir, name), inputs)) }
    if (unlisted) {
        moveAside(outdir, unlisted.findAll { name -> !isInput(under(outdir, name), inputs) })
    }
    // Listing old and new together lets the next run take over if this one is killed halfway.
    writeManifest(outdir, earlier.values() + lines.values())
    changed.each { name, _path -> under(partial, name).moveTo(under(outdir, name)) }
    earlier.findAll { name, _line -> !lines[name] && !kept[name] }.each { name, _line -> removeResult(outdir, name) }
    writeManifest(outdir, kept.values() + lines.values())
    partial.deleteDir()
    if (free > 1 && sources[relative(labFiles(free)[0])]) {
        log.warn("targets.tsv or its primers were edited, so they are kept. The new list is ${labFiles(free)[0]}.")
    }
    log.info("The results are in ${outdir.toUriString()}.")
}

def publishOrStop(outdir, results, inputs) {
    try {
        publish(outdir, results, inputs)
    }
    catch (IOException failure) {
        error("Cannot write the results to ${outdir.toUriString()} (${failure.message}). Check that the disk has room, and run again with -resume.")
    }
}

// Every launch has a trace. trace.tsv is that of the run which wrote the results.
def keepTrace(outdir, suffix) {
    def run = workflow
    def trace = outdir.resolve("pipeline_info/execution_trace_${suffix}.txt")
    run.onComplete = {
        if (run.success && !run.stubRun && trace.exists()) {
            trace.copyTo(trace.resolveSibling('trace.tsv'))
        }
    }
}

workflow PUBLISH {
    take:
    ch_results  // [name in the results folder, file or folder]
    ch_last     // a value, which comes only if every step has succeeded
    ch_inputs   // one list of the user's files
    options

    main:
    keepTrace(options.outdir, options.trace_report_suffix)
    ch_results
        .toList()
        .merge(ch_last, ch_inputs) { results, _last, inputs -> [results, inputs] }
        .filter { _all -> !workflow.stubRun && !workflow.errorReport }
        .map { results, inputs -> publishOrStop(options.outdir, results, inputs) }
}
