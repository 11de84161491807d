include { ALIGNMENT_QC } from '../modules/alignment_qc'
include { BAM_TO_FASTQ } from '../modules/bam_to_fastq'
include { BWA_INDEX } from '../modules/bwa_index'
include { BWA_MEM } from '../modules/bwa_mem'
include { FIND_EXCLUDED } from '../modules/find_excluded'
include { INSPECT_ALIGNMENT } from '../modules/inspect_alignment'
include { MARK_DUPLICATES } from '../modules/mark_duplicates'
include { PREPARE_REFERENCE } from '../modules/prepare_reference'
include { REPAIR_ALIGNMENT } from '../modules/repair_alignment'
include { SPLIT_READS } from '../modules/split_reads'
include { SURVEY_REFERENCE } from '../modules/survey_reference'
include { versionMap } from './images'
include { beside } from './paths'

// `bwa index -6`, as in GATK's bundle, writes FASTA.64.bwt and so on.
def givenBwaIndex(fasta) {
    ['64.', '']
        .collect { prefix -> beside(fasta, ['amb', 'ann', 'bwt', 'pac', 'sa'].collect { suffix -> prefix + suffix }) }
        .find { index -> index.size() == 5 } ?: []
}

def givenAlt(fasta) {
    def unpacked = fasta ? fasta.resolveSibling(fasta.name - ~/\.b?gz$/) : []
    [fasta, unpacked].collectMany { path -> beside(path, ['64.alt', 'alt']) }.find() ?: []
}

// A lane is two FASTQ files, or one BAM or CRAM.
def lanesToAlign(sample, options) {
    sample.bam && options.realign ? [[sample.bam]] : sample.lanes
}

// A copy whose path depends only on its text, so that -resume reruns a task only if the text has changed.
def byContent(path) {
    def text = path.text
    def copy = workflow.workDir.resolve("by-content/${text.md5()}/${path.name}")
    if (!copy.exists() || copy.text != text) {
        copy.parent.mkdirs()
        copy.text = text
    }
    copy
}

def chunksOf(meta, lane, firsts, seconds) {
    def pairs = [firsts, seconds].collect { mates -> mates.toSorted { mate -> mate.name } }.transpose()
    pairs.withIndex(1).collect { pair, chunk -> [meta, lane, chunk, pair[0], pair[1]] }
}

def withQc(meta, bam, index, qc_file) {
    def qc = new groovy.json.JsonSlurper().parseText(qc_file.text)
    qc.warnings.each { warning -> log.warn("${meta.name}: ${warning}") }
    [meta + [sex: qc.sex], bam, index]
}

workflow ALIGN_LANES {
    take:
    ch_samples    // [meta, lanes]
    ch_reference  // [fasta, fai]
    ch_index
    ch_image
    chunk_pairs

    main:
    ch_lanes = ch_samples.flatMap { meta, lanes -> lanes.withIndex(1).collect { paths, lane -> [meta, lane] + paths } }
    BAM_TO_FASTQ(ch_lanes.filter { lane -> lane.size() == 3 }, ch_reference, ch_image)
    ch_split = SPLIT_READS(ch_lanes.filter { lane -> lane.size() == 4 }.mix(BAM_TO_FASTQ.out), chunk_pairs, ch_image)
        .combine(ch_samples.map { meta, lanes -> [meta, lanes.size()] }, by: 0)
        .map { meta, lane, firsts, seconds, lanes -> [groupKey(meta, lanes), chunksOf(meta, lane, firsts, seconds)] }
        .groupTuple()
        .map { key, lanes -> [key.getGroupTarget(), lanes.sum()] }
    BWA_MEM(ch_split.flatMap { _meta, chunks -> chunks }, ch_index, ch_image)
    ch_chunks = BWA_MEM.out.bam
        .combine(ch_split.map { meta, chunks -> [meta, chunks.size()] }, by: 0)
        .map { meta, bam, chunks -> [groupKey(meta, chunks), bam] }
        .groupTuple(sort: { bam -> bam.name })
        .map { key, bams -> [key.getGroupTarget(), bams] }
    MARK_DUPLICATES(ch_chunks, ch_image)

    emit:
    alignments = MARK_DUPLICATES.out.alignment  // [meta, bam, index]
    version = BWA_MEM.out.version
}

// Python only judges here, and samtools writes, so that a change in the Python code reruns no aligner and no caller.
workflow ALIGN {
    take:
    ch_samples  // as INPUTS emits them. One with an `index` is ready as it is, and needs no tool but Python.
    ch_fasta    // a file, or []
    ch_image    // with BWA and samtools
    ch_core
    options

    main:
    ch_sequenced = ch_samples.filter { sample -> sample.has_reads && !sample.index }
    ch_given_reference = ch_fasta.map { fasta -> [fasta, beside(fasta, ['fai'])] }
    PREPARE_REFERENCE(ch_sequenced.first().merge(ch_fasta) { _sample, fasta -> fasta }, ch_image)
    ch_prepared = PREPARE_REFERENCE.out.reference
    ch_reference = ch_prepared.concat(ch_given_reference).first()
    ch_alt = ch_fasta.map { fasta -> givenAlt(fasta) }
    SURVEY_REFERENCE(ch_prepared, ch_alt, options.exclude_bed ?: [], ch_core)

    ch_given_index = ch_fasta.map { fasta -> givenBwaIndex(fasta) }
    ch_unindexed = ch_sequenced
        .filter { sample -> lanesToAlign(sample, options) || 'gridss' in sample.callers }
        .first()
        .combine(ch_given_index.filter { index -> !index })
        .combine(ch_prepared)
        .map { _sample, fasta, fai -> [fasta, fai] }
    ch_plain_index = BWA_INDEX(ch_unindexed, ch_image).concat(ch_given_index).first()
    ch_index = ch_plain_index.merge(SURVEY_REFERENCE.out.alt) { index, alt -> index ? index + [byContent(alt)] : [] }

    ALIGN_LANES(ch_sequenced.map { sample -> [sample.meta, lanesToAlign(sample, options)] }, ch_prepared, ch_index, ch_image, options.chunk_pairs)

    ch_kept = ch_sequenced.filter { sample -> !lanesToAlign(sample, options) }.map { sample -> [sample.meta, sample.bam] }
    ch_repairs = INSPECT_ALIGNMENT(ch_kept, ch_prepared, ch_core).map { meta, text -> [meta, text.tokenize()] }
    ch_inspected = ch_kept.join(ch_repairs)
    REPAIR_ALIGNMENT(ch_inspected, ch_prepared, ch_image)

    ch_unchecked = ch_inspected
        .join(REPAIR_ALIGNMENT.out.files)
        .map { meta, given, repairs, files -> [meta, repairs ? files[0] : given, repairs ? files[1] : files, repairs] }
        .mix(ALIGN_LANES.out.alignments.map { meta, bam, index -> [meta, bam, index, []] })
        .mix(ch_samples.filter { sample -> sample.index }.map { sample -> [sample.meta, sample.bam, sample.index, []] })
    ALIGNMENT_QC(ch_unchecked, ch_reference, ch_core)

    // No caller starts until every sample has passed.
    ch_checked = ch_unchecked
        .join(ALIGNMENT_QC.out.qc)
        .map { meta, bam, index, _repairs, qc -> withQc(meta, bam, index, qc) }
    ch_alignments = ch_checked.toList().flatMap { all -> all }

    ch_to_call = ch_checked
        .map { meta, bam, index -> [meta.id, meta, bam, index] }
        .join(ch_samples.filter { sample -> sample.callers }.map { sample -> [sample.meta.id] })
        .map { _id, meta, bam, index -> [meta, bam, index] }
    FIND_EXCLUDED(ch_to_call, SURVEY_REFERENCE.out.survey, options.skip_auto_exclusion, ch_core)

    ch_qc = ALIGNMENT_QC.out.qc.map { _meta, qc -> qc }
    ch_results = ALIGN_LANES.out.alignments
        .flatMap { _meta, bam, index -> options.save_alignments ? [bam, index] : [] }
        .map { path -> ["alignments/${path.name}".toString(), path] }
        .mix(ch_qc.mix(FIND_EXCLUDED.out.listed).map { path -> ["qc/${path.name}".toString(), path] })

    emit:
    alignments = ch_alignments  // [meta, bam, index], with the sex inferred where it was not given
    regions = FIND_EXCLUDED.out.regions.map { meta, skip, call -> [meta, byContent(skip), byContent(call)] }
    qc = ch_qc.toSortedList { qc -> qc.name }
    reference = ch_reference  // [fasta, fai]; either may be []
    bwa_index = ch_index.concat(ch_plain_index).first()  // its files, or []
    alt = ch_alt  // BWA's list of ALT contigs from beside the FASTA, or []
    versions = versionMap(PREPARE_REFERENCE.out.version.mix(ALIGN_LANES.out.version))  // one [tool: version]
    results = ch_results  // [name in the results folder, file]
}
