// Parameters, checked and typed by nextflow_schema.json. The strict parser gives command-line values as strings.

include { checkedFile ; checkedPath } from './paths'

def schemaGroups() {
    new groovy.json.JsonSlurper().parseText(file("${moduleDir}/../nextflow_schema.json").text)['$defs'].values()
}

def knownCallers() {
    files("${moduleDir}/../modules/callers/*.nf").collect { module -> module.baseName }.sort()
}

def helpText() {
    def groups = schemaGroups().collect { group ->
        def lines = group['properties'].findAll { _name, rule -> !rule.hidden }.collect { name, rule ->
            def choices = rule['enum'] ? " One of ${rule['enum'].join(', ')}." : ''
            "  --${name.padRight(20)} ${rule.description}${choices}${rule['default'] ? " [${rule['default']}]" : ''}"
        }
        ([group.title] + lines).join('\n')
    }
    (['Usage: nextflow run . [-profile docker] --input sheet.csv [--fasta ref.fa] --outdir results'] + groups).join('\n\n')
}

def typedNumber(name, text, rule) {
    def whole = rule.type == 'integer'
    def number = (whole ? text.isLong() : text.isBigDecimal()) ? text.toBigDecimal() : null
    if (number == null || number < rule.minimum || (rule.maximum != null && number > rule.maximum)) {
        def range = rule.maximum == null ? "of ${rule.minimum} or more" : "from ${rule.minimum} to ${rule.maximum}"
        error("--${name} is '${text}'. Give a ${whole ? 'whole ' : ''}number ${range}.")
    }
    whole ? number.toLong() : number
}

def typed(name, text, rule) {
    if (rule.type == 'boolean') {
        if (!(text.toLowerCase() in ['true', 'false'])) {
            error("--${name} is '${text}'. Give true or false.")
        }
        return text.toBoolean()
    }
    if (text in ['true', '']) {
        error("--${name} needs a value.")
    }
    if (rule.type != 'string') {
        return typedNumber(name, text, rule)
    }
    if (rule['enum'] && !(text in rule['enum'])) {
        error("--${name} is '${text}'. Give one of ${rule['enum'].join(', ')}.")
    }
    if (rule.pattern && !(text ==~ rule.pattern)) {
        error("--${name} is '${text}'. ${rule.errorMessage}")
    }
    if (rule.format == 'directory-path') {
        return file(text, glob: false)
    }
    rule.format == 'file-path' ? checkedFile(file(text, glob: false), "--${name}") : text
}

def readOptions(given) {
    def rules = schemaGroups().collectEntries { group -> group['properties'] }
    // An institution's config, as nf-core keeps them, has parameters of its own. There, only a typed near miss is refused.
    def institutional = given.containsKey('config_profile_description')
    def unknown = (given.keySet() - rules.keySet()).find { name ->
        !institutional || (workflow.commandLine.contains("--${name}") && rules.keySet().closest(name))
    }
    if (unknown) {
        def nearest = rules.keySet().closest(unknown)
        error("There is no parameter --${unknown}. ${nearest ? "Did you mean --${nearest[0]}?" : 'See --help.'}")
    }
    def options = rules.collectEntries { name, rule ->
        [name, given[name] == null ? null : typed(name, given[name].toString(), rule)]
    }
    def callers = options.callers.toLowerCase().tokenize(', ').unique().sort()
    options + [callers: callers == ['none'] || options.add_to_cohort ? [] : callers ?: ['']]
}

def checkOptions(options) {
    if (!options.input && !options.simulate) {
        error('Give a sample sheet with --input. See --help.')
    }
    def unknown = options.callers - knownCallers()
    if (unknown) {
        error("--callers names '${unknown.join(', ')}'. Choose from ${knownCallers().join(', ')}, or give none alone. For a catalogue, give --catalog.")
    }
    if ('breakseq2' in options.callers && !options.breakseq_library) {
        error('breakseq2 needs a breakpoint library. Give --breakseq_library.')
    }
    if (options.min_precision != null && options.min_recall != null) {
        error('Give --min_precision or --min_recall, not both.')
    }
    if (options.model && options.known_sites) {
        error('--known_sites applies to training, and --model turns training off. Leave one out.')
    }
    def unused = ['catalog', 'model', 'skip_genotyping'].find { name -> options[name] }
    if (options.add_to_cohort && unused) {
        error("--add_to_cohort only genotypes that cohort's sites, so --${unused} does not apply. Leave one out.")
    }
    checkedPath(workflow.workDir, 'The work folder')
}

// Fail at launch, not hours later in a queue.
def checkPlatform(options) {
    def profiles = workflow.profile.tokenize(',')
    if ('awsbatch' in profiles) {
        def missing = ['queue', 'aws_region', 'registry'].findAll { name -> !options[name] }.collect { name -> "--${name}" }
        if (!(workflow.workDir.toUriString() ==~ 's3://[^/]+/.+')) {
            missing += '-work-dir s3://BUCKET/FOLDER'
        }
        if (missing) {
            error("-profile awsbatch needs ${missing.join(', ')}. See docs/clusters.md.")
        }
    }
    if (workflow.containerEngine && !options.registry && (workflow.containerEngine != 'docker' || 'slurm' in profiles)) {
        error("-profile ${workflow.profile} pulls its images. Push them with `make images REGISTRY=NAME`, then give --registry NAME.")
    }
}
