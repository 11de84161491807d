include { COHORT_JOIN } from '../modules/cohort_join'
include { COHORT_PART } from '../modules/cohort_part'

def cohortParts(samples, samples_per_part) {
    def parts = Math.min(24, Math.ceil(samples / samples_per_part) as Integer)
    (1..parts).collect { part -> [part, parts] }
}

// The cohort in the results folder, whose site IDs the new one keeps, or []. It is copied once for each fused folder,
// since -resume would otherwise see a new input after every run.
def previousCohort(fused, outdir) {
    def copy = fused.resolveSibling('previous/cohort.vcf.gz')
    def done = copy.resolveSibling('done')
    if (!done.exists()) {
        copy.parent.mkdirs()
        [outdir.resolve(copy.name)].findAll { path -> path.exists() }.each { path -> path.copyTo(copy) }
        done.text = ''
    }
    copy.exists() ? copy : []
}

workflow COHORT {
    take:
    ch_samples    // one list
    ch_fused      // a folder
    ch_reference  // [fasta, fai]
    ch_core
    options

    main:
    COHORT_PART(
        ch_samples.flatMap { all -> cohortParts(all.size(), options.cohort_part_size) },
        ch_fused,
        ch_reference,
        [options.ped ?: [], options.par ?: []],
        ch_fused.map { fused -> previousCohort(fused, options.outdir) },
        options.subMap(['missing']),
        ch_core,
    )
    COHORT_JOIN(COHORT_PART.out.part.collect(sort: { vcf -> vcf.name }), ch_core)

    emit:
    COHORT_JOIN.out.files.mix(COHORT_PART.out.whole).first()  // one list: cohort.vcf.gz and the files beside it
}
