include { ALIGNMENT_QC } from '../modules/alignment_qc'
include { BAM_TO_FASTQ } from '../modules/bam_to_fastq'
include { BWA_INDEX } from '../modules/bwa_index'
include { BWA_MEM } from '../modules/bwa_mem'
include { INSPECT_ALIGNMENT } from '../modules/inspect_alignment'
include { MARK_DUPLICATES } from '../modules/mark_duplicates'
include { PREPARE_REFERENCE } from '../modules/prepare_reference'
include { REPAIR_ALIGNMENT } from '../modules/repair_alignment'
include { beside } from './paths'

def givenBwaIndex(fasta) {
    def index = beside(fasta, ['amb', 'ann', 'bwt', 'pac', 'sa'])
    index.size() == 5 ? index + beside(fasta, ['alt']) : []
}

def needsBwaIndex(sample, options) {
    sample.lanes || (sample.bam && options.realign) || 'gridss' in sample.callers
}

def withQc(meta, bam, index, qc_file) {
    def qc = new groovy.json.JsonSlurper().parseText(qc_file.text)
    qc.warnings.each { warning -> log.warn("${meta.name}: ${warning}") }
    [meta + [sex: qc.sex], bam, index]
}

// Python only judges here, and samtools writes, so that a change in the Python code reruns no aligner and no caller.
workflow ALIGN {
    take:
    ch_samples  // as INPUTS emits them
    ch_fasta    // a file, or []
    ch_image    // with BWA and samtools
    ch_core
    options

    main:
    ch_sequenced = ch_samples.filter { sample -> sample.has_reads }
    ch_given_reference = ch_fasta.map { fasta -> [fasta, beside(fasta, ['fai'])] }
    ch_reference = PREPARE_REFERENCE(ch_sequenced.first().merge(ch_fasta) { _sample, fasta -> fasta }, ch_image)

    ch_given_index = ch_fasta.map { fasta -> givenBwaIndex(fasta) }
    ch_unindexed = ch_sequenced
        .filter { sample -> needsBwaIndex(sample, options) }
        .first()
        .combine(ch_given_index.filter { index -> !index })
        .combine(ch_reference)
        .map { _sample, fasta, fai -> [fasta, fai] }
    ch_index = BWA_INDEX(ch_unindexed, ch_image).concat(ch_given_index).first()

    ch_given = ch_sequenced.filter { sample -> sample.bam }.map { sample -> [sample.meta, sample.bam] }
    ch_lanes = ch_sequenced
        .flatMap { sample -> sample.lanes.withIndex(1).collect { pair, lane -> [sample.meta, lane] + pair } }
        .mix(BAM_TO_FASTQ(ch_given.filter { _given -> options.realign }, ch_reference, ch_image))
    ch_lane_bams = BWA_MEM(ch_lanes, ch_index, ch_image)
        .combine(ch_sequenced.map { sample -> [sample.meta, sample.lanes.size() ?: 1] }, by: 0)
        .map { meta, bam, lanes -> [groupKey(meta, lanes), bam] }
        .groupTuple(sort: { bam -> bam.name })
        .map { key, bams -> [key.getGroupTarget(), bams] }
    MARK_DUPLICATES(ch_lane_bams, ch_image)

    ch_kept = ch_given.filter { _given -> !options.realign }
    ch_repairs = INSPECT_ALIGNMENT(ch_kept, ch_reference, ch_core).map { meta, text -> [meta, text.tokenize()] }
    ch_inspected = ch_kept.join(ch_repairs)
    REPAIR_ALIGNMENT(ch_inspected, ch_reference, ch_image)

    ch_unchecked = ch_inspected
        .join(REPAIR_ALIGNMENT.out.files)
        .map { meta, given, repairs, files -> [meta, repairs ? files[0] : given, repairs ? files[1] : files, repairs] }
        .mix(MARK_DUPLICATES.out.alignment.map { meta, bam, index -> [meta, bam, index, []] })
    ALIGNMENT_QC(ch_unchecked, ch_reference, ch_core)

    // No caller starts until every sample has passed.
    ch_alignments = ch_unchecked
        .join(ALIGNMENT_QC.out.qc)
        .map { meta, bam, index, _repairs, qc -> withQc(meta, bam, index, qc) }
        .toList()
        .flatMap { all -> all }

    emit:
    alignments = ch_alignments  // [meta, bam, index], with the sex inferred where it was not given
    qc = ALIGNMENT_QC.out.qc.map { _meta, qc -> qc }.toSortedList { qc -> qc.name }
    reference = ch_reference.concat(ch_given_reference).first()  // [fasta, fai]; either may be []
    bwa_index = ch_index  // its files, or []
}
