// Runs on the launching machine, outside any container. Never cached: the image may have been removed since.
process BUILD_IMAGE {
    tag { image }
    executor 'local'
    cache false

    input:
    tuple val(image), path(context, stageAs: 'context'), val(push)

    output:
    val image

    script:
    """
    docker image inspect ${image} > /dev/null 2>&1 || docker build --network host --tag ${image} "\$(readlink context)"
    ${push ? "docker push ${image}" : ''}
    """

    stub:
    """
    true
    """
}
