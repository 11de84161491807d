include { versionAfter } from '../shell'

process MANTA {
    tag { meta.id }
    label 'process_high'
    label 'caller'
    container 'quay.io/biocontainers/manta:1.6.0--py27h9948957_6'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')

    output:
    tuple val(meta), val('manta'), path('manta.vcf.gz'), val("${task.container}"), emit: calls
    tuple val('manta'), eval("${versionAfter('', 'configManta.py --version')}"), emit: version

    script:
    """
    rm -rf scratch regions.bed.gz.tbi
    libexec=\$(dirname "\$(readlink -f "\$(command -v configManta.py)")")/../libexec
    "\$libexec/bgzip" < include.bed > regions.bed.gz
    "\$libexec/tabix" -p bed regions.bed.gz

    configManta.py --bam ${meta.id}.bam --referenceFasta reference.fa --callRegions regions.bed.gz --runDir scratch ${task.ext.args ?: ''}
    scratch/runWorkflow.py --mode local --jobs ${task.cpus} --memGb ${task.memory.toGiga()}
    mv scratch/results/variants/diploidSV.vcf.gz manta.vcf.gz
    rm -r scratch
    """

    stub:
    """
    touch manta.vcf.gz
    """
}
