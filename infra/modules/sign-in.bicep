metadata description = 'Has the platform check Entra tokens before a request reaches the app.'

param appName string
param clientId string
param allowedObjectIds string[]

resource app 'Microsoft.Web/sites@2023-12-01' existing = {
  name: appName
}

resource signIn 'Microsoft.Web/sites/config@2023-12-01' = {
  parent: app
  name: 'authsettingsV2'
  properties: {
    platform: { enabled: true }
    globalValidation: {
      requireAuthentication: true
      unauthenticatedClientAction: 'Return401'
      // A callback has a signed token, and Event Grid a key of its own. After publishing, the Azure CLI asks for
      // the host's status with the master key and no token, and takes a refusal to mean that the app is unhealthy.
      // The monitor's files hold no data, and its page leads a browser to the sign-in.
      excludedPaths: ['/', '/monitor/*', '/api/health', '/api/callbacks/*', '/runtime/webhooks/*', '/admin/host/status']
    }
    identityProviders: {
      azureActiveDirectory: {
        enabled: true
        registration: {
          clientId: clientId
          openIdIssuer: '${environment().authentication.loginEndpoint}${tenant().tenantId}/v2.0'
        }
        validation: {
          allowedAudiences: [clientId, 'api://${clientId}']
          defaultAuthorizationPolicy: { allowedPrincipals: { identities: allowedObjectIds } }
        }
      }
    }
  }
}
