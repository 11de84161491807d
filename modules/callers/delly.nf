include { excludeOption ; versionAfter } from '../shell'

process DELLY {
    tag { meta.id }
    label 'process_low'
    label 'process_long'
    label 'serial'
    label 'caller'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    tuple val(meta), val('delly'), path('delly.vcf.gz'), val("${task.container}"), emit: calls
    tuple val('delly'), eval("${versionAfter('Delly version: v', 'delly --version')}"), emit: version

    script:
    """
    delly call -g reference.fa ${excludeOption('-x')} ${task.ext.args ?: ''} -o delly.bcf ${meta.id}.bam
    bcftools view -Oz -o delly.vcf.gz delly.bcf
    """

    stub:
    """
    touch delly.vcf.gz
    """
}
