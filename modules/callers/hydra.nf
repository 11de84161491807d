include { condaVersion ; headerIfEmpty } from '../shell'

process HYDRA {
    tag { meta.id }
    label 'process_medium'
    label 'caller'
    container 'quay.io/biocontainers/hydra-multi:0.5.4--py27h5b5514e_2'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')

    output:
    tuple val(meta), val('hydra'), path('hydra.tsv'), val("${task.container}"), emit: calls
    tuple val('hydra'), eval("${condaVersion('hydra-multi')}"), emit: version

    script:
    """
    rm -rf *.assembled *.punted
    printf 'sample\\t%s\\n' ${meta.id}.bam > stub.txt
    hydra-multi.sh run -t ${task.cpus} -p 150 ${task.ext.args ?: ''} -o sample stub.txt 2> errors.txt

    # Its driver prints "done" and exits 0 whichever step fails.
    cat errors.txt >&2
    if grep -qE 'Traceback|Killed|Segmentation|command not found' errors.txt; then exit 1; fi
    mv all.sample.sv.final hydra.tsv
    ${headerIfEmpty('hydra.tsv')}
    """

    stub:
    """
    touch hydra.tsv
    """
}
