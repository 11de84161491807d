include { ADD_GENOTYPES } from '../modules/add_genotypes'
include { DELLY_GENOTYPE } from '../modules/delly_genotype'
include { GENOTYPING_SITES } from '../modules/genotyping_sites'
include { taskSheet } from './sheet'

workflow GENOTYPE {
    take:
    ch_merged      // [vcf, index]
    ch_alignments  // [meta, bam, index]; with none, the merged VCF is the cohort
    ch_reference   // [fasta, fai]
    ch_image       // with DELLY
    ch_core

    main:
    ch_wanted = ch_alignments.first().merge(ch_merged) { _alignment, merged -> merged }
    ch_sites = GENOTYPING_SITES(ch_wanted, ch_reference, ch_core)
    ch_sheet = DELLY_GENOTYPE(ch_alignments, ch_sites, ch_reference, ch_image)
        .map { meta, genotypes -> [name: meta.name, files: [delly: genotypes]] }
        .toSortedList { sample -> sample.name }
        .filter { samples -> !samples.isEmpty() }
        .map { samples -> taskSheet(samples) }
    ADD_GENOTYPES(ch_sheet, ch_merged, ch_core)

    emit:
    ADD_GENOTYPES.out.vcf.concat(ch_merged).first()  // [vcf, index]
}
