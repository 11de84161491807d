include { GENOTYPE as GENOTYPE_CATALOG } from '../modules/genotype'

// Genotypes the catalogue as one more caller, and gives each sample its sex and reads for fusion.
workflow CATALOG {
    take:
    ch_samples     // as INPUTS emits them
    ch_called      // one list of [name:, files:, failed:]
    ch_alignments  // [meta, bam, index]
    ch_reference   // [fasta, fai]
    ch_core
    options

    main:
    ch_wanted = ch_alignments
        .map { meta, bam, index -> [meta.id, [meta, bam, index]] }
        .join(ch_samples.filter { sample -> options.catalog && !sample.files.catalog }.map { sample -> [sample.meta.id] })
        .map { _id, alignment -> alignment }
    GENOTYPE_CATALOG(ch_wanted, options.catalog ?: [], ch_reference, options.par ?: [], ch_core)

    ch_sexes = ch_samples.toList().map { all -> all.collectEntries { sample -> [sample.meta.name, [sex: sample.meta.sex, reads: []]] } }
    ch_reads = ch_alignments.toList().map { all -> all.collectEntries { meta, bam, index -> [meta.name, [sex: meta.sex, reads: [bam, index]]] } }
    ch_genotyped = GENOTYPE_CATALOG.out.vcf.toList().map { all -> all.collectEntries { meta, vcf -> [meta.name, [catalog: vcf]] } }
    ch_complete = ch_called.merge(ch_sexes, ch_reads, ch_genotyped) { called, sexes, reads, genotyped ->
        called.collect { sample ->
            sample + (reads[sample.name] ?: sexes[sample.name]) + [files: (sample.files + (genotyped[sample.name] ?: [:])).sort()]
        }
    }

    emit:
    samples = ch_complete  // one list of [name:, files:, failed:, sex:, reads: [bam, index] or []]
    results = GENOTYPE_CATALOG.out.vcf.map { meta, vcf -> ["calls/${meta.id}/${vcf.name}", vcf] }
}
