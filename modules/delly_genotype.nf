process DELLY_GENOTYPE {
    tag { meta.id }
    label 'serial'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index)
    path 'sites.vcf'
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    tuple val(meta), path('genotypes.tsv'), emit: genotypes

    script:
    """
    touch genotypes.tsv
    if grep -qv '^#' sites.vcf; then
        delly call -g reference.fa -v sites.vcf ${task.ext.args ?: ''} -o genotypes.bcf ${meta.id}.bam
        bcftools query -f '%INFO/PE[\\t%GT\\t%GQ]\\n' genotypes.bcf > genotypes.tsv
    fi
    """

    stub:
    """
    touch genotypes.tsv
    """
}
