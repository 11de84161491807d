include { ADD_GENOTYPES } from '../modules/add_genotypes'
include { ANNOTATE } from '../modules/annotate'
include { GENOTYPE as GENOTYPE_SITES } from '../modules/genotype'
include { beside } from './paths'

def byName(paths) {
    paths.collectEntries { path -> [path.name, path] }
}

def cohortVcf(paths) {
    paths.size() == 1 ? paths[0] : byName(paths)['cohort.vcf.gz']
}

// Genotypes every site in every sample with reads, then annotates the cohort.
workflow GENOTYPE {
    take:
    ch_merged      // one list: a cohort VCF and the files beside it
    ch_alignments  // [meta, bam, index]; with none, the merged genotypes stand
    ch_reference   // [fasta, fai]
    ch_core
    options

    main:
    ch_sites = ch_merged.map { paths -> cohortVcf(paths) }
    GENOTYPE_SITES(ch_alignments.filter { _alignment -> !options.skip_genotyping }, ch_sites, ch_reference, options.par ?: [], ch_core)
    ch_genotypes = GENOTYPE_SITES.out.vcf
        .toSortedList { row -> row[0].name }
        .filter { rows -> !rows.isEmpty() }
        .map { rows -> rows.collect { row -> row[1] } }
    ADD_GENOTYPES(ch_genotypes, ch_sites, options.ped ?: [], ch_core)
    ch_genotyped = ADD_GENOTYPES.out.files.concat(ch_merged).first()

    ANNOTATE(
        ch_genotyped.map { paths -> cohortVcf(paths) },
        options.genes ?: [],
        [options.frequencies ?: [], beside(options.frequencies, ['tbi', 'csi'])],
        ch_core,
    )
    ch_files = ch_genotyped.merge(ANNOTATE.out.files) { genotyped, annotated -> byName(genotyped) + byName(annotated) }

    emit:
    vcf = ch_files.map { paths -> paths['cohort.vcf.gz'] }
    results = ch_files.flatMap { paths -> paths.collect { name, path -> [name, path] } }
}
