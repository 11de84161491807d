process DELLY {
    tag { meta.id }
    label 'serial'
    label 'caller'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index)
    tuple path('reference.fa'), path('reference.fa.fai')
    path exclude
    val image

    output:
    tuple val(meta), val('delly'), path('delly.vcf.gz'), val("${task.container}"), emit: calls

    script:
    """
    delly call -g reference.fa ${exclude ? "-x ${exclude}" : ''} ${task.ext.args ?: ''} -o delly.bcf ${meta.id}.bam
    bcftools view -Oz -o delly.vcf.gz delly.bcf
    """

    stub:
    """
    touch delly.vcf.gz
    """
}
