replicas: 4
image: shop:1
greeting: Welcome
