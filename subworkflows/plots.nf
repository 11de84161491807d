include { PLOT_LIST } from '../modules/plot_list'
include { PLOT_READS } from '../modules/plot_reads'

// The list is a table for spreadsheets too, so a name in it may be quoted, or follow an apostrophe.
def isListed(name, list) {
    list.readLines('UTF-8').drop(1).any { line -> line.tokenize('\t')[0].replaceAll(/["']/, '') == name.replaceAll(/["']/, '') }
}

workflow PLOTS {
    take:
    ch_cohort      // its VCF
    ch_alignments  // [meta, bam, index]
    ch_core

    main:
    ch_names = ch_alignments.map { meta, _bam, _index -> meta.name }.collect(sort: true).map { names -> names.join('\n') }
    ch_list = PLOT_LIST(ch_names, ch_cohort, ch_core)
    ch_listed = ch_alignments
        .combine(ch_list)
        .filter { meta, _bam, _index, list -> isListed(meta.name, list) }
        .map { meta, bam, index, _list -> [meta, bam, index] }
    PLOT_READS(ch_listed, ch_list, ch_core)

    emit:
    PLOT_READS.out.reads.toSortedList { path -> path.name }
}
