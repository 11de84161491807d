include { flags } from './shell'

process GENOTYPE {
    tag { meta.id }
    label 'process_medium'
    container { core.image }

    input:
    // htslib also reads a CSI index under this name.
    tuple val(meta), path("${meta.id}.bam"), path("${meta.id}.bam.bai")
    path sites, stageAs: 'sites/*'
    tuple path('reference.fa'), path(fai, stageAs: 'reference.fa.fai')
    path par, stageAs: 'par.bed'
    val core

    output:
    tuple val(meta), path('catalog.vcf.gz'), emit: vcf

    script:
    """
    sv-weave genotype ${meta.id}.bam --fasta reference.fa --out catalog.vcf.gz --threads ${task.cpus} \\
        ${flags([catalog: sites, sample: meta.name, sex: meta.sex, par: par])} ${task.ext.args ?: ''}
    """

    stub:
    """
    touch catalog.vcf.gz
    """
}
