process MANTA {
    tag { meta.id }
    label 'large'
    label 'caller'
    container 'quay.io/biocontainers/manta:1.6.0--py27h9948957_6'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index)
    tuple path('reference.fa'), path('reference.fa.fai')
    path exclude

    output:
    tuple val(meta), val('manta'), path('manta.vcf.gz'), val("${task.container}"), emit: calls

    script:
    """
    rm -rf scratch regions.bed.gz.tbi
    # Manta takes the regions to call: the gaps between the excluded ones, which are sorted and merged.
    libexec=\$(dirname "\$(readlink -f "\$(command -v configManta.py)")")/../libexec
    awk -v OFS='\\t' 'FILENAME != "reference.fa.fai" { if (\$2 > done[\$1]) print \$1, done[\$1] + 0, \$2; done[\$1] = \$3; next }
        \$2 > done[\$1] { print \$1, done[\$1] + 0, \$2 }' ${exclude ?: ''} reference.fa.fai \\
        | sort -k1,1 -k2,2n | "\$libexec/bgzip" > regions.bed.gz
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
